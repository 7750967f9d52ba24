"""Files in and out: hands each to the reader or the writer of its format."""
