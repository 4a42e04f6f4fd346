"""A loopback server with the Hub routes that huggingface_hub needs to upload and download."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

TOKEN = "hf_only_for_the_mock_hub"


def get_branch_key(repo, revision):
    return repo if re.fullmatch("main|[0-9a-f]{40}", revision) else f"{repo}@{revision}"


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.create_requests = {}, {}  # keyed by repository id

    def get_commit_hash(self, repo):
        return hashlib.sha1(b"".join(self.files[repo].values())).hexdigest()


class HubRequestHandler(BaseHTTPRequestHandler):
    """Creating a repository named `forbidden` gives 403, and a commit to `disconnected` closes the connection.

    The files of a branch other than main are stored under `repo@branch`. A card with `license: invalid` is rejected.
    """

    def log_message(self, *args):
        pass

    def send_body(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, path, body = self.server, urlparse(self.path).path, self.rfile.read(int(self.headers["Content-Length"]))
        if path == "/api/validate-yaml":
            if "license: invalid" in json.loads(body)["content"]:
                return self.send_body({"errors": [{"message": '"license" must be one of [mit]'}], "warnings": []}, 400)
            return self.send_body({"errors": [], "warnings": []})
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.send_body({"error": "Invalid credentials"}, 401)
        if path == "/api/repos/create":
            request = json.loads(body)
            if request["name"] == "forbidden":
                return self.send_body({"error": "You may not create this repo"}, 403)
            repo = f"{request.get('organization') or 'me'}/{request['name']}"
            hub.create_requests.setdefault(repo, request)
            hub.files.setdefault(repo, {})
            return self.send_body({"url": f"{hub.url}/{'spaces/' * (request.get('type') == 'space')}{repo}"})
        repo, action, revision = re.fullmatch(r"/api/\w+/(.+)/(preupload|commit|branch)/(\w+)", path).groups()
        branch = get_branch_key(repo, revision)
        if action == "branch":
            hub.files.setdefault(branch, dict(hub.files[repo]))
            return self.send_body({})
        if action == "preupload":
            files = json.loads(body)["files"]
            return self.send_body(
                {"files": [{**file, "uploadMode": "regular", "shouldIgnore": False} for file in files]}
            )
        if repo.endswith("/disconnected"):
            return self.connection.close()
        files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
        hub.files[branch].update({file["path"]: base64.b64decode(file["content"]) for file in files})
        commit_hash = hub.get_commit_hash(repo)
        return self.send_body({"commitUrl": f"{hub.url}/{repo}/commit/{commit_hash}", "commitOid": commit_hash})

    def do_GET(self):
        hub, path = self.server, unquote(urlparse(self.path).path)
        if match := re.fullmatch(r"/(?:spaces/)?([^/]+/[^/]+)/resolve/(\w+)/(.+)", path):
            repo, revision, name = match.groups()
            if (content := hub.files[get_branch_key(repo, revision)].get(name)) is not None:
                return self.send_body(
                    content, ETag=f'"{hashlib.sha1(content).hexdigest()}"', X_Repo_Commit=hub.get_commit_hash(repo)
                )
        elif match := re.fullmatch(r"/api/models/([^/]+/[^/]+)(/tree/\w+|/revision/\w+)?", path):
            repo, suffix = match.groups()
            if repo not in hub.files:
                return self.send_body({"error": "No such repo"}, 404, X_Error_Code="RepoNotFound")
            if suffix and "tree" in suffix:
                listing = [
                    {"type": "file", "path": name, "size": len(data), "oid": name}
                    for name, data in hub.files[repo].items()
                ]
                return self.send_body(listing)
            return self.send_body(
                {
                    "id": repo,
                    "sha": hub.get_commit_hash(repo),
                    "siblings": [{"rfilename": name} for name in hub.files[repo]],
                }
            )
        return self.send_body({"error": "Not found"}, 404, X_Error_Code="EntryNotFound")

    do_HEAD = do_GET
