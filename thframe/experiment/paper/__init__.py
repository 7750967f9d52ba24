"""The tables and figures of a paper, as files to include and as one document."""
