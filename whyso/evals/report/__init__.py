"""An evaluation's results as figures, tables, plots and one HTML page."""
