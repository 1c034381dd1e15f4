"""Install the committed tree three ways, each in a clean environment outside the checkout."""

import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*command, cwd):
    subprocess.run([str(part) for part in command], cwd=cwd, check=True)


def environment(folder, *requirements):
    venv.create(folder, with_pip=True)
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    run(python, "-m", "pip", "install", "--quiet", *requirements, cwd=folder)
    return python


def lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for names in project["optional-dependencies"].values() for name in names]
    return [name.replace(">=", "==") for name in project["dependencies"] + extras if ">=" in name]


def main(folder):
    smoke = ROOT / "tools" / "smoke.py"
    print("A wheel built from the sdist, with no extras", flush=True)
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    run(environment(folder / "wheel", wheel), smoke, cwd=folder)

    print("Straight from git", flush=True)
    run(environment(folder / "git", f"git+{ROOT.as_uri()}"), smoke, cwd=folder)

    print("The lowest declared versions, with every extra", flush=True)
    run(
        environment(folder / "lowest", f"{wheel}[all]", *lowest_versions()),
        smoke,
        "extras",
        cwd=folder,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
