import io
import shutil

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import rarebird

expect.set_options(timeout=120_000)
MARKUP = "<img src=x onerror=alert(1)>"


def tab_to(page, name):
    for _ in range(60):
        page.keyboard.press("Tab")
        said = page.evaluate(
            "(_, e = document.activeElement) => e.ariaLabel ?? (e.labels?.[0] ?? e).innerText"
        )
        if said.startswith(name):
            return
    raise AssertionError(f"The keyboard does not reach {name!r}.")


def choose(page, name, path):
    tab_to(page, name)
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(path)


def test_a_table_goes_from_upload_to_prediction_by_keyboard(page, serving, clinic, write, tmp_path):
    clinic = clinic.rename(columns={"income": MARKUP}).replace(
        {"outcome": {"ill": f"ill {MARKUP}"}}
    )
    page.on("filechooser", lambda _: None)
    page.goto(str(serving()[1].base_url))
    expect(page.locator("h1")).to_be_focused()
    choose(page, "Drop a table", write(clinic, "a & b.csv"))
    expect(page.get_by_role("heading", name="a & b.csv")).to_be_focused()
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    tab_to(page, "What should the model predict?")
    page.keyboard.type("o")
    expect(page.locator(".bars")).to_contain_text(f"ill {MARKUP}")
    tab_to(page, "Check fairness by ward")
    page.keyboard.press("Space")
    expect(page.get_by_label("Learn from ward")).not_to_be_checked()
    tab_to(page, "Recognise every class")
    page.keyboard.press("ArrowDown")
    tab_to(page, "Standard")
    page.keyboard.press("ArrowDown")
    tab_to(page, "Train a model")
    page.keyboard.press("Enter")

    expect(page.frame_locator("iframe").locator("h2", has_text="By ward")).to_be_visible()
    expect(page.locator("pre")).to_have_text(
        "rarebird fit 'a & b.csv' --target outcome --sensitive ward --optimize "
        "specificity@recall=0.9 --effort quick -o results"
    )
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").press("Enter")
    model = shutil.copy(download.value.path(), tmp_path / "model.rarebird")
    page.get_by_role("link", name="Use this model").press("Enter")

    expect(page.get_by_role("heading", name="Predict outcome")).to_be_focused()
    tab_to(page, "marker")
    page.keyboard.type("8,5")
    page.keyboard.press("Enter")
    expected = rarebird.predict(
        model, clinic[:1].assign(marker=8.5, age=np.nan, seen=None, **{MARKUP: np.nan})
    )
    expect(page.locator(".verdict")).to_have_text(expected.prediction[0])
    expect(page.locator(".bars")).to_contain_text(f"{expected.p_well[0]:.0%}")
    expect(page.locator(".reasons th").first).to_contain_text("marker")
    page.keyboard.type("1")
    expect(page.locator(".verdict")).to_have_count(0)

    choose(page, "Drop a table", write(clinic[:20], "new.csv"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the predictions").press("Enter")
    rarebird.predict(model, tmp_path / "new.csv", output=tmp_path / "out.csv")
    assert download.value.path().read_bytes() == (tmp_path / "out.csv").read_bytes()

    tab_to(page, "Threshold")
    page.keyboard.press("End")
    expect(page.locator(".tiles .falsely_flagged strong")).to_have_text("0")
    tab_to(page, "Save a model")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").press("Enter")
    assert rarebird.load(download.value.path()).threshold_ == 0.999
    assert page.locator("main img").count() == 0


def test_a_zip_of_photos_goes_from_upload_to_prediction(
    page, serving, photos, photos_of, tmp_path, monkeypatch
):
    import timm
    from safetensors.torch import save_file

    # Random weights stand in for the default network's, so that nothing is downloaded.
    name = "vit_small_patch14_dinov2.lvd142m"
    (weights := tmp_path / "weights" / name).mkdir(parents=True)
    save_file(timm.create_model(name, img_size=154).state_dict(), weights / "model.safetensors")
    monkeypatch.setenv("RAREBIRD_WEIGHTS", str(weights.parent))
    page.set_viewport_size({"width": 375, "height": 700})

    def fits_the_screen():
        return page.evaluate("document.documentElement.scrollWidth") <= 375

    page.goto(str(serving()[1].base_url))
    page.get_by_label("Drop a table").set_input_files(shutil.make_archive(photos, "zip", photos))
    expect(page.locator(".bars")).to_contain_text("20 (33%)")
    assert fits_the_screen()
    page.get_by_role("button", name="Train a model").click()
    expect(page.frame_locator("iframe").locator(".summary")).to_contain_text("'spot'")
    assert fits_the_screen()
    page.get_by_role("link", name="Use this model").click()
    new = sorted(photos_of(tmp_path / "new", 3, seed=1).glob("*/*"))
    page.get_by_label("Drop a photo here").set_input_files(new[-1])
    page.get_by_role("button", name="Predict", exact=True).click()
    expect(page.locator(".verdict")).to_have_text("spot")
    expect(page.locator(".pictures img")).to_have_count(2)
    assert fits_the_screen()
    page.get_by_label("Drop photos").set_input_files(new)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the predictions").click()
    found = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert found.file.tolist() == [path.name for path in new]
    assert found.prediction.tolist() == ["clear", "clear", "spot"]


def test_a_comparison_is_cancelled_run_again_and_deleted(page, serving, clinic, write):
    page.goto(str(serving()[1].base_url))
    page.get_by_label("Drop a table").set_input_files(write(clinic))
    page.get_by_label("What should the model predict?").select_option("marker")
    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_role("alert").filter(has_text="is a measurement")).to_have_count(2)
    page.get_by_label("Its numbers").select_option(">=")
    page.get_by_label("This value").fill("8")
    page.keyboard.press("Tab")
    expect(page.locator(".bars")).to_contain_text("marker")
    page.get_by_role("button", name="Compare remedies").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_have_text("This run was cancelled.")
    page.get_by_role("button", name="Run it again").click()
    expect(page.frame_locator("iframe").locator("h2", has_text="Leaderboard")).to_be_visible()
    page.get_by_role("button", name="Train the best recipe").click()
    expect(page.get_by_role("link", name="Use this model")).to_be_visible()
    expect(page.locator("pre")).to_contain_text("--recipe")
    page.get_by_role("button", name="Change the settings").click()
    expect(page.get_by_label("This value")).to_have_value("8")
    page.get_by_text("How the file is read").click()
    page.get_by_label("Decimal mark").select_option("point")
    expect(page.locator(".bars")).to_contain_text("marker")
    page.get_by_label("What should the model predict?").select_option("age")
    expect(page.get_by_label("This value")).to_have_value("")
    page.go_back()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".runs li")).to_have_count(1)


def test_a_text_model_behind_a_token(page, serving, reviews, quick, tmp_path):
    quick(reviews, output=tmp_path)
    address = serving(tmp_path, "--token", token := "s3cret-" * 3)[1].base_url
    page.goto(str(address))
    page.get_by_label("Token").fill(token)
    assert "401" in page.errors.pop()
    page.keyboard.press("Enter")
    page.get_by_label("review").fill(f"the crew was awful today {MARKUP}")
    page.get_by_role("button", name="Predict", exact=True).click()
    expect(page.locator(".verdict")).to_have_text("complaint")
    expect(page.locator("blockquote")).to_contain_text(MARKUP)
    page.context.clear_cookies()
    page.goto("about:blank")
    page.goto(f"{address}#token={token}")
    expect(page.get_by_label("review")).to_be_visible()
    assert token not in page.url


def test_an_arff_file_with_its_list_of_labels_predicts_them_all(page, serving, write):
    x = np.random.default_rng(0).normal(size=90).round(2)
    head = "@relation r\n@attribute x numeric\n@attribute hot {0,1}\n@attribute cold {0,1}\n@data\n"
    arff = write(head + "".join(f"{v},{int(v > 0.4)},{int(v < -0.6)}\n" for v in x), "a.arff")
    labels = write('<labels><label name="hot"/><label name="cold"/></labels>', "a.xml")
    page.goto(str(serving()[1].base_url))
    page.get_by_label("Drop a table").set_input_files([arff, labels])
    expect(page.get_by_label("Also predict hot")).to_be_checked()
    page.get_by_label("Quick").check()
    page.get_by_role("button", name="Train a model").click()
    page.get_by_role("link", name="Use this model").click()
    page.get_by_label("x", exact=True).fill("1,234")
    page.keyboard.press("Enter")
    expect(page.locator("input:invalid")).to_have_count(1)
    page.get_by_label("x", exact=True).fill("-2")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("cold")
    expect(page.get_by_text("Say “hot: 1” from")).to_be_visible()
