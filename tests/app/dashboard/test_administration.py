from playwright.sync_api import expect

from benchmarks.service import deployment
from tests.samples import Detector, payments


def test_the_page_allows_no_inline_or_outside_code(api):
    for path in ("/", "/static/index.html"):
        policy = api.http.get(path).headers["content-security-policy"]
        assert "default-src 'self';" in policy
        assert "unsafe" not in policy


def test_wrong_and_score_keys_are_turned_away_with_the_reason(visitor, api):
    visitor.expected_refusals = [401]
    visitor.try_key("not-a-key")
    visitor.sees("This key is not valid")
    visitor.try_key(api.post("/keys", {"name": "checkout", "role": "score"})["key"])
    visitor.sees("needs an analyst or admin key")


def test_a_session_outlasts_a_reload_but_not_signing_out(admin):
    admin.page.reload()
    admin.click("Sign out")
    admin.page.reload()
    expect(admin.field("API key")).to_be_visible()


def test_a_key_is_shown_once_and_revoking_it_ends_its_session(admin):
    admin.go_to("Keys")
    admin.fill({"Name": "short-lived"})
    admin.field("Role").select_option("admin")
    admin.click("Create key")
    key = admin.page.locator(".secret").inner_text()
    admin.click("Sign out")
    admin.sign_in(key)
    admin.go_to("Keys")
    expect(admin.page.get_by_text(key)).to_have_count(0)

    admin.expected_refusals = [401]
    admin.confirm("Revoke", admin.row("short-lived"))
    admin.sees("Your key is no longer valid")


def test_a_webhook_is_added_and_deleted(admin, api):
    url = f"{admin.origin}/healthz"
    admin.go_to("Webhooks")
    admin.fill({"URL": url})
    for event in ("Incident opened", "Training ended", "Drift found"):
        admin.field(event).uncheck()
    admin.click("Add webhook")
    admin.sees("whsec_")
    [added] = [each for each in api.get("/webhooks")["items"] if each["url"] == url]
    assert added["events"] == ["incident.closed"]
    admin.confirm("Delete", admin.row(url))
    expect(admin.row(url)).to_have_count(0)


def test_an_admin_sets_retraining_and_retention_and_deletes_the_detector(admin, api):
    detector = Detector(api)
    admin.visit(detector, "settings")
    admin.fill({"On a schedule": "0 3 1 1 *", "After this many new labels": "40"})
    admin.click("Save retraining")
    admin.sees("-01-01 03:00 UTC")
    admin.fill({"Days to keep live traffic": "7"})
    with admin.page.expect_response(lambda reply: reply.request.method == "PATCH"):
        admin.click("Save retention")
    assert detector.get().items() >= {"retrain_after_labels": 40, "traffic_days": 7}.items()

    expect(admin.button("Save retention")).to_have_attribute("aria-busy", "false")
    admin.confirm("Delete detector")
    admin.sees("Drop a file to create a detector")
    assert detector.request("GET").status_code == 404


def test_an_analyst_is_not_offered_what_takes_an_admin(analyst, api):
    analyst.visit(Detector(api), "settings")
    expect(analyst.field("Versions to keep")).to_be_disabled()
    for hidden in (analyst.link("Keys"), analyst.link("Webhooks"), analyst.card("Delete")):
        expect(hidden).to_have_count(0)


def test_a_job_without_a_trainer_says_so_and_can_be_cancelled(visitor):
    with deployment() as processes:
        visitor.api = processes.serve("--no-trainer")
        visitor.sign_in()
        visitor.sees("No labels are needed")
        visitor.drop_new(payments(100).write_csv())
        visitor.click("Create detector")
        visitor.click("Train")
        visitor.sees("No trainer is running")
        visitor.click("Cancel training")
        visitor.sees("Training was cancelled")
        visitor.click("Sign out")
