"""One module for each stage. No stage calls another: `lakehouse.pipeline.runner` decides on second tries."""
