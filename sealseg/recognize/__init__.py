"""Whose seal it is: a separated seal is straightened, and then read or laid over a specimen."""
