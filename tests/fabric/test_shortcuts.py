import pytest
from tools import lakewash

ADLS = "https://acme.dfs.core.windows.net"


def shortcut(verb, *more):
    return lakewash("fabric", "shortcut", verb, "Ventas", "Bronze", *more)


@pytest.mark.parametrize(
    ("given", "kind", "location", "subpath"),
    [
        ([f"{ADLS}/raw/a%20b/"], "adlsGen2", ADLS, "/raw/a b"),
        (["abfss://raw@acme.dfs.core.windows.net/a"], "adlsGen2", ADLS, "/raw/a"),
        (
            ["https://my.bucket.s3.eu-west-1.amazonaws.com/a"],
            "amazonS3",
            "https://my.bucket.s3.eu-west-1.amazonaws.com",
            "/a",
        ),
        (["s3://bucket", "--region", "us-east-2"], "amazonS3", "https://bucket.s3.us-east-2.amazonaws.com", "/"),
        (["gs://bucket/a/b"], "googleCloudStorage", "https://bucket.storage.googleapis.com", "/a/b"),
        (
            ["https://bucket.storage.googleapis.com/a"],
            "googleCloudStorage",
            "https://bucket.storage.googleapis.com",
            "/a",
        ),
    ],
)
def test_each_kind_of_url(fabric, given, kind, location, subpath):
    done = shortcut("create", "Files/in/landing", *given, "--connection", "Landing")
    assert (done.code, done.out, "egress" in done.err) == (0, "Files/in/landing\n", True)
    target = {"location": location, "subpath": subpath, "connectionId": fabric.connections[0]["id"]}
    assert fabric.seen("^POST")[0].json == {"path": "Files/in", "name": "landing", "target": {kind: target}}


@pytest.mark.parametrize(
    ("region", "warning"),
    [
        ("westeurope", ""),
        (
            "East US",
            "Warning: the source is in East US and the capacity in West Europe, so reading it incurs egress charges.\n",
        ),
    ],
)
def test_egress_is_warned_of_only_across_regions(fabric, region, warning):
    assert shortcut("create", "Files/a", f"{ADLS}/raw", "--connection", "Landing", "--region", region).err == warning


def test_a_onelake_target_by_names_or_ids(fabric):
    far = fabric.add_workspace("Sales US", region="East US")
    gold = fabric.add_lakehouse(far, "Gold")
    named = shortcut(
        "create", "Tables/a", "abfss://Sales US@onelake.dfs.fabric.microsoft.com/Gold.Lakehouse/Tables/t", "--json"
    ).json
    assert (named["url"], "East US" in named["warning"]) == (
        f"abfss://{far}@onelake.dfs.fabric.microsoft.com/{gold}/Tables/t",
        True,
    )
    near = shortcut(
        "create",
        "Tables/b",
        f"https://onelake.dfs.fabric.microsoft.com/{fabric.workspace}/{fabric.silver}/Tables/dbo/t",
    )
    assert (near.code, near.err) == (0, "")


@pytest.mark.parametrize(
    ("path", "url", "told"),
    [
        ("Files/a", "https://acme.blob.core.windows.net/raw/x", f"takes the DFS one: {ADLS}/raw/x"),
        ("Files/a", ADLS, "names no container"),
        ("Files/a", f"{ADLS}/raw?sig=secret", "The connection holds the credentials"),
        ("Files/a", "s3://bucket/a", "--region"),
        ("Files/a", "ftp://host/a", "A shortcut leads to"),
        ("Files/a", "gs://bucket", "Give --connection"),
        ("landing", "gs://bucket", "starts with Files/ or Tables/"),
        ("Files/../a", "gs://bucket", "cannot have"),
        ("Files/a+b", "gs://bucket", "cannot hold"),
        ("Files/данные", "gs://bucket", "cannot hold"),
    ],
)
def test_mistakes_are_caught_before_anything_is_made(fabric, path, url, told):
    done = shortcut("create", path, url)
    assert (done.code, fabric.shortcuts, told in done.err, "secret" in done.err) == (2, {}, True, False)


def test_listing_replacing_and_deleting(fabric):
    fabric.page_size = 1
    odd = "Files/año 1/a#b?c"
    for path in (odd, "Files/b"):
        shortcut("create", path, "gs://old/x", "--connection", "Landing")
    refused = shortcut("create", "Files/b", "gs://new", "--connection", "Landing")
    assert (refused.code, "--replace" in refused.err) == (2, True)
    assert shortcut("create", "Files/b", "gs://new", "--connection", "Landing", "--replace").code == 0
    assert [one["path"] for one in shortcut("list", "--json").json] == [odd, "Files/b"]
    assert (shortcut("delete", odd).code, shortcut("delete", odd).code) == (0, 3)
    assert shortcut("list").out == "Files/b\tGoogleCloudStorage\thttps://new.storage.googleapis.com\n"
