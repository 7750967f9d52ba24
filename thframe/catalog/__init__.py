"""What is installed, told from the declarations: in words, as a reference page and as a schema."""
