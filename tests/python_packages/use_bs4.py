from bs4 import BeautifulSoup, Comment

page = '<meta charset="windows-1252"><table><tr><th>Café<td class="a b">5&nbsp;€<!--x-->'
page += "<tr><td><a href=/q?a=1&amp;b>z</table><p>open"
for data in (page, page.encode("cp1252"), page.encode("utf-16"), page.encode("utf-8-sig")):
    soup = BeautifulSoup(data, "html.parser")
    print(
        soup.original_encoding,
        soup.get_text("|", strip=True),
        soup.select("tr:has(a) a[href*='=1']"),
    )
soup.find(string=lambda text: isinstance(text, Comment)).extract()
soup.p.wrap(soup.new_tag("div", id="é"))
print(soup.prettify(formatter="html"), soup.select_one("td:-soup-contains('5')")["class"])
