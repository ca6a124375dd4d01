"""What CSV output must know about the programs that open it."""

# A spreadsheet runs a cell that starts so. A quote before it keeps it text.
FORMULA = r"\s*[=+\-@]|[\t\r]"
