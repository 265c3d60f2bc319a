"""Two periods compared. The command and Metabase's dashboard run the same SQL, which is in `steps/`."""
