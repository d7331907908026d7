import re


def test_a_browser_may_keep_only_the_files_of_this_version(api):
    index = api.get("/")
    (script,) = re.findall(r'src="(static-\w+/main.js)"', index.text)
    own, other = api.get(f"/{script}"), api.get("/static-other/main.js")
    assert own.text == other.text == api.get("/static/main.js").text
    assert "max-age=31536000" in own.headers["Cache-Control"]
    assert index.headers["Cache-Control"] == other.headers["Cache-Control"] == "no-cache"
    assert api.get(f"/{script}.missing").headers["Cache-Control"] == "no-store"
