from datetime import datetime

from dateutil import easter, parser, relativedelta, rrule, tz

for text in ("3rd of May 2041 5pm", "2024-02-29T01:02:03.5+05:30", "Thu, 25 Sep 1903 10:49:41 GMT"):
    print(parser.parse(text).isoformat())
print(
    parser.parse("due 01/02/2025 or so", dayfirst=True, fuzzy=True), parser.isoparse("2025-W01-1")
)
york = tz.gettz("America/New_York")
for when in (datetime(2024, 11, 3, 1, 30), datetime(2024, 3, 10, 2, 30), datetime(2030, 7, 1)):
    print(
        tz.datetime_ambiguous(when, york), tz.datetime_exists(when, york), when.replace(tzinfo=york)
    )
print(tz.gettz("No/Where"), datetime(2024, 1, 1, tzinfo=tz.UTC).astimezone(tz.tzlocal()))
print(
    *rrule.rrulestr("FREQ=MONTHLY;BYDAY=-1FR;COUNT=3", dtstart=datetime(2025, 1, 1)),
    easter.easter(2026),
)
print(relativedelta.relativedelta(datetime(2025, 3, 1), datetime(2020, 2, 29)))
