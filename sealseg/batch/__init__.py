"""Many pages through one job, on one core, on all of them or on a Dask cluster.

`inputs` finds the files and `targets` names their outputs. `run` hands each page to `workers`, which live in
one of the `executors`. There `tasks` reads it, and one of the `jobs` works on it within the time `limit`.
`binding` joins the pages of a document, and `journal` remembers what is done.
"""
