"""Many pages through one job, on one core, on all of them or on a Dask cluster.

`inputs` finds the files and `targets` names their outputs. `run` hands each page to `workers`, where
`tasks` reads it and one of the `jobs` works on it. `journal` remembers what is done.
"""
