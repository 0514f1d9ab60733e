import markdown

text = "[TOC]\n\n# Tïtle\n\n|a|b|\n|-|-:|\n|1|*2*|\n\n```py\nx < 1\n```\n\n"
text += "'So'[^1] -- <b>on</b>\n\n[^1]: Note\n\n!!! tip\n    Hi"
print(
    markdown.markdown(
        text, extensions=["extra", "toc", "smarty", "admonition", "codehilite", "nl2br"]
    )
)
