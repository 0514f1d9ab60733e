from importlib import metadata

print(metadata.version("pyYAML"), metadata.version("python.dateutil"), metadata.requires("jinja2"))
print(metadata.metadata("requests")["Summary"], metadata.packages_distributions()["bs4"])
print(sorted(metadata.entry_points(group="markdown.extensions").names))
print([file.read_text()[:40] for file in metadata.files("tabulate") if file.name == "LICENSE"])
try:
    metadata.version("pandas")
except metadata.PackageNotFoundError as error:
    print(error)
