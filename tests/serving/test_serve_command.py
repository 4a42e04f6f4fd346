import json
import signal
import socket
import subprocess
import sys
from http.client import HTTPResponse
from urllib.parse import urlparse

import httpx
import pytest

WITHOUT_TORCH = """
import sys
from modeling_esim.cli import main
sys.modules["torch"] = None
sys.exit(main(["serve", "--port", "0", "--backend", "onnx"]))
"""
BODY = json.dumps({"inputs": ["A dog runs on the beach.", "An animal is outside."]}).encode()


def test_server_runs_without_torch_on_loopback_and_finishes_requests_after_sigterm(monkeypatch):
    monkeypatch.delenv("ESIM_API_KEY", raising=False)
    command = [sys.executable, "-c", WITHOUT_TORCH]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = urlparse(server.stdout.readline().strip())
            assert url.hostname == "127.0.0.1", server.stderr.read()
            with httpx.Client(base_url=url.geturl(), trust_env=False, timeout=30) as client:
                assert client.get("/info", headers={"Host": "localhost"}).json()["model_id"] == "bundled"
                assert client.get("/info", headers={"Host": "other.test"}).status_code == 400

            address = url.hostname, url.port
            with socket.create_connection(address, 30) as active, socket.create_connection(address, 30) as idle:
                idle.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert b"200 OK" in idle.recv(1024)
                headers = f"Content-Type: application/json\r\nContent-Length: {len(BODY)}\r\nExpect: 100-continue"
                active.sendall(f"POST /predict HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode())
                assert b"100 Continue" in active.recv(1024)
                server.send_signal(signal.SIGTERM)
                assert idle.recv(1024) == b""  # the shutdown has begun
                active.sendall(BODY)
                response = HTTPResponse(active)
                response.begin()
                assert json.load(response)[0]["label"] == "entailment"
            assert server.communicate(timeout=30) == ("", "")
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("flags", "api_key", "cause"),
    [
        (["--port", 70000], "key", "--port 70000"),
        (["--max_client_batch_size", 0], "key", "--max_client_batch_size is 0"),
        ([], "", "ESIM_API_KEY"),
        ([], "key\n", "ESIM_API_KEY"),
    ],
)
def test_invalid_arguments_exit_with_status_2(flags, api_key, cause, run_cli_expect_error, monkeypatch):
    monkeypatch.setenv("ESIM_API_KEY", api_key)
    assert cause in run_cli_expect_error("serve", *flags)


def test_port_in_use_exits_with_status_2(run_cli_expect_error):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "in use" in run_cli_expect_error("serve", "--port", listener.getsockname()[1])
