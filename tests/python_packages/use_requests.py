import charset_normalizer
import requests

request = requests.Request(
    "POST", "https://bücher.example/a b", params={"q": "é"}, json={"a": 1}, auth=("u", "p")
).prepare()
print(request.url, request.headers, request.body, requests.codes.teapot)
print(
    charset_normalizer.detect(
        "Съешь же ещё этих мягких французских булок, да выпей чаю".encode("cp1251")
    )
)
