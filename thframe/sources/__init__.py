"""Open an array, a file or a Dask array as a `Source`, keeping what the user chose of it."""
