"""The forms in which one folder can reach plimsoll, for the differential test."""
