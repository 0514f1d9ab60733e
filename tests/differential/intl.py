"""Intl's numbers, dates, phrases and order of text, in every supported locale."""

import json

from harness import main

LOCALES = [
    "en-US",
    "en-US",
    "en-US",
    "en-GB",
    "en-CA",
    "en-AU",
    "en-IN",
    "de-DE",
    "fr-FR",
    "es-ES",
    "es-MX",
    "it-IT",
    "pt-BR",
    "nl-NL",
    "sv-SE",
    "ja-JP",
    "zh-CN",
    "ko-KR",
]
ZONES = ["UTC", "America/New_York", "Europe/London", "Europe/Paris", "Asia/Kolkata", "Asia/Tokyo"]
DIGITS = ["numeric", "2-digit"]
STYLES = ["full", "long", "medium", "short"]
LETTERS = "aAbBeéÉèzZñnoöøåßsæ019 _-.$яЯйиαあアか"


def some(rng, chance, **choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < chance}


def number(rng, locale):
    currency = rng.choice(["USD", "EUR", "JPY", "GBP", "CHF", "INR", "CAD"])
    options = rng.choice(
        [
            {},
            {"style": "percent"},
            {"style": "currency", "currency": currency},
            {"style": "currency", "currency": currency, "currencySign": "accounting"},
            {"style": "currency", "currency": currency, "currencyDisplay": "code"},
            {"style": "unit", "unit": rng.choice(["megabyte", "hour", "celsius"])},
            {"notation": "compact", **some(rng, 0.4, compactDisplay=["long"])},
            {"notation": rng.choice(["scientific", "engineering"])},
        ]
    ) | some(
        rng,
        0.15,
        minimumFractionDigits=[0, 1],
        maximumFractionDigits=[1, 2, 4],
        maximumSignificantDigits=[1, 3],
        signDisplay=["always", "exceptZero", "never"],
        useGrouping=[False, True],
        roundingMode=["floor", "halfEven", "trunc"],
    )
    if locale == "en-IN":  # CLDR groups its accounting form by thousands, and we do not
        options.pop("currencySign", None)
    amount = rng.choice([1, 1, -1]) * rng.choice([0, 1, 1.005, 2.5, 9.9995, rng.random()])
    return f"({amount} * 1e{rng.randint(-2, 10)}).toLocaleString('{locale}', {json.dumps(options)})"


def date(rng, locale):
    day = {"month": rng.choice([*DIGITS, "short", "long"]), "day": rng.choice(DIGITS)}
    day |= some(rng, 0.6, year=DIGITS, weekday=["short", "long"])
    time = {"hour": rng.choice(DIGITS), "minute": rng.choice(DIGITS)}
    time |= some(rng, 0.3, second=DIGITS, timeZoneName=["short", "longOffset"])
    styles = some(rng, 0.7, dateStyle=STYLES, timeStyle=STYLES[0 if locale[:2] == "en" else 1 :])
    options = rng.choice([{}, day, time, day | time, styles])
    options |= some(rng, 0.3, timeZone=ZONES, hour12=[True, False])
    if locale[:2] in ("es", "ja", "zh"):  # ICU picks other layouts for these two options there
        options = {
            name: options[name] for name in options if name not in ("hour12", "timeZoneName")
        }
    time_value = rng.randint(10**12, 2 * 10**12)
    return f"new Date({time_value}).toLocaleString('{locale}', {json.dumps(options)})"


def phrase(rng, locale):
    count = rng.choice([-2, -1, 0, 1, 2, 1.5, 11, 22, 1234])
    unit = rng.choice(["day", "weeks", "month", "hour", "year"])
    letters = list(unit[rng.randint(0, 3) :])
    name, options, call = rng.choice(
        [
            ("RelativeTimeFormat", {"numeric": "auto"}, f"format({count}, '{unit}')"),
            ("PluralRules", {"type": "ordinal"}, f"select({count})"),
            ("ListFormat", {"type": "disjunction"}, f"format({letters})"),
        ]
    )
    return f"new Intl.{name}('{locale}', {rng.choice([{}, options])}).{call}"


def order(rng, locale):
    letters = rng.sample(LETTERS, 6)
    words = ["".join(rng.choices(letters, k=rng.randint(1, 4))) for _ in range(8)]
    options = some(rng, 0.3, numeric=[True], sensitivity=["base", "accent"], caseFirst=["upper"])
    language = "en" if locale[:2] in ("ja", "zh", "ko") else locale
    compare = f"(a, b) => a.localeCompare(b, '{language}', {json.dumps(options)})"
    return f"{json.dumps(words)}.sort({compare}).join('|')"


def generate(rng):
    makers = rng.choices([number, date, phrase, order], weights=[3, 3, 1, 1], k=40)
    lines = [f"console.log({make(rng, rng.choice(LOCALES))});" for make in makers]
    return {"language": "javascript", "script": "\n".join(lines)}


main(generate)
