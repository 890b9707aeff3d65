"""The workbench that `selfrep serve` opens in a browser."""
