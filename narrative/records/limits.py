"""The stated limits on input, well above real use, and the size of the pieces that are read."""

NARRATIVE_CHARACTERS = 50_000  # a longer one marks its own row
ROW_CHARACTERS = 64_000_000  # a longer row is refused, since it cannot be held in memory
COLUMNS = 5_000
WORKBOOK_BYTES = 300_000_000  # unpacked
WORKBOOK_CELLS = 10_000_000  # rows times columns of a sheet, empty cells included
PACKED_BYTES = 300_000_000  # of a workbook, Parquet or Stata file inside a .zip or .gz
HEADER_ROWS = 30  # the header is among this many first rows

PIECE_CHARACTERS = 4_000_000  # of a text file
BLOCK_ROWS = 20_000
BLOCK_CELLS = 1_000_000
BLOCK_CHARACTERS = 16_000_000
