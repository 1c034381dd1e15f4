from ._select import select
from ._evidence import log_evidence
from . import simulate, special
