"""Models of the noise. Each gives a whitening of the rows and the columns."""
