"""XML: any document as a table of records, and InterMine's Items."""
