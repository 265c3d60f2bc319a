"""The application: settings, the command line, the chain and its records."""
