"""The report that a ministry publishes: its tables, its page and its workbook."""
