"""The five roles that plugins implement, and the data they are handed."""
