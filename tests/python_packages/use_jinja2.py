import pathlib
import traceback

import jinja2
import jinja2.sandbox

pathlib.Path("base.html").write_text("<h1>{% block t %}{% endblock %}</h1>\n{{ gone.x }}")
text = "{% extends 'base.html' %}{% block t %}{% for k, g in rows|groupby('k') %}"
text += "{{ k }}={{ g|sum('n')|round(1) }} {{ g|tojson }}{% endfor %}{% endblock %}"
environment = jinja2.Environment(loader=jinja2.FileSystemLoader("."), autoescape=True)
rows = [{"k": "<é>", "n": 1.25}, {"k": "<é>", "n": 2}]
print(environment.from_string(text).render(rows=rows, gone={}))
try:
    environment.from_string(text).render(rows=rows)
except jinja2.UndefinedError as error:
    print(
        error,
        [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if "base" in frame.filename
        ],
    )
print(
    jinja2.sandbox.SandboxedEnvironment()
    .from_string("{{ 1234567|filesizeformat }} {{ 'a b c'|wordwrap(3) }}")
    .render()
)
