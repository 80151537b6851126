# Every value is the built-in default: see docs/configuration.md.
