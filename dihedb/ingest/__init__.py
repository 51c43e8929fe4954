"""From files to tables: finding, reading, annotating and downloading structures."""
