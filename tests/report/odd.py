"""What the fixture `odd_report` puts into the demo."""

HOSTILE = "</script></noscript><img src=x onerror=alert(1)>'\"&{{x}}/?#%"
LONG_QUERY = (
    "-- a leading comment\nSELECT\n\t"
    + ",\n\t".join(f"column_{n}" for n in range(200))
    + f"\nFROM the_end {HOSTILE}"
)
# Days before the newest.
HELD = (40, 41)
