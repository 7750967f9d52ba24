"""`report.html`: one page on which to check a batch by eye."""
