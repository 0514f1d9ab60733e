import yaml

text = "\ufeffbase: &b {n: 0x1F, at: 2024-03-01T10:00:00Z}\r\ncafé:\r\n  <<: *b\r\n"
text += "  big: 12345678901234567890\r\n"
text += "  f: [.inf, 1e3, 1.5e+3, ~, !!binary aGk=]\r\n--- |\r\n  two\r\n"
for encoding in ("utf-8", "utf-16-le"):
    documents = list(yaml.safe_load_all(text.encode(encoding)))
    print(documents, yaml.safe_dump_all(documents, allow_unicode=True, width=20))
yaml.SafeLoader.add_multi_constructor("!", lambda loader, tag, node: {tag: node.value})
print(yaml.safe_load("a: !Ref b"), yaml.dump({"s": {1}, "t": (1, 2)}))
try:
    yaml.safe_load("a: [1\nb: 2")
except yaml.YAMLError as error:
    print(error)
