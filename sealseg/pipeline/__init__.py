"""The one path that every front end calls: a module for each job."""
