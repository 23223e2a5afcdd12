"""Many pages through one job, on one core, on all of them or on a Dask cluster. It knows no command.

`inputs` finds the files and `targets` names their outputs. `run` hands each page to `workers`, which live in
one of the `executors`. There `tasks` reads the page and calls the job, within the time `limit`.
`assembly` joins the pages of a document, and `journal` remembers what is done.
"""
