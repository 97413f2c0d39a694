"""Running a study: its rounds scheduled, judged, selected from and recorded."""
