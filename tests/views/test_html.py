from selfrep_sa.views.html import Templates


def test_a_page_is_the_same_whatever_the_state_of_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    page = Templates().render("base.html")
    for file in list(tmp_path.rglob("*.cache")):
        file.write_bytes(file.read_bytes()[:20])
    assert Templates().render("base.html") == page
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert Templates().render("base.html") == page
