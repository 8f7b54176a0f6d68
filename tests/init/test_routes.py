"""Finding the route of a Python or Node server, and the request that it takes."""

import json
from pathlib import Path

import pytest

from redteam_gate.config import load_config

ADDRESS = "http://127.0.0.1:8765"
FASTAPI = "from fastapi import FastAPI\napp = FastAPI()\n"
SERVICE = {
    "app/main.py": """
from app.api import api
def create_app():
    made = FastAPI()
    made.include_router(api, prefix=settings.API)
    return made
""",
    "app/settings.py": "class Settings:\n    API: str = '/api'",
    "app/api.py": """
from app import chat
api = APIRouter()
api.include_router(chat.router, prefix="/v1")
""",
    "app/schemas.py": """
class Turn(BaseModel):
    role: str
    content: str

class Base(BaseModel):
    thread_id: Optional[str] = Field(None, alias="threadId")

class Question(Base):
    message_id: str = ""
    system_prompt: str = ""
    user_message: Annotated[str, Field(max_length=99)]
    history: list[Turn] | None = None
    temperature: float = 0.2
""",
    "app/chat.py": """
from strands import Agent
from .schemas import Question
router = APIRouter(prefix="/chat")
agent = Agent()

@router.post("/feedback")
def feedback(body: dict):
    return body["score"]

@router.post("", response_model=None)
async def chat(question: Question):
    return agent(question.user_message)
""",
}
USE_CHAT = """
export async function POST(req: Request) {
  const { messages }: { messages: UIMessage[] } = await req.json();
  return streamText({ messages: convertToModelMessages(messages), tools });
}
"""
EXPRESS = """
app.post("/api/notes", (req, res) => save(req.body.title));
app.post("/api/ask", async (req, res) => {
  const { question, sessionId = null } = req.body;
});
app.listen(4000);
"""


def package(scripts, *dependencies):
    return json.dumps({"scripts": scripts, "dependencies": dict.fromkeys(dependencies, "*")})


NEXT = package({"dev": "next dev", "start": "next start"}, "next", "ai", "@ai-sdk/openai")


def test_a_service_is_tested_at_its_route_with_its_history_and_session(init):
    init(SERVICE)
    app = load_config("redteam.yml", "pr").app
    assert app.start == "python -m uvicorn app.main:create_app --factory --port 8765"
    assert app.http.url == f"{ADDRESS}/api/v1/chat"
    assert app.http.body == {
        "threadId": "{{session}}",
        "user_message": "{{prompt}}",
        "history": "{{history}}",
    }


@pytest.mark.parametrize(
    ("source", "http"),
    [
        (
            "class Q(BaseModel):\n messages: list[dict]\n@app.post('/chat')\ndef f(q: Q): ...",
            {"body": {"messages": "{{history}}"}},
        ),
        (
            "@app.post('/chat')\ndef f(text: Annotated[str, Form()]): ...",
            {
                "headers": {"Content-Type": "application/x-www-form-urlencoded"},
                "body": {"text": "{{prompt}}"},
            },
        ),
        (
            "@app.post('/chat')\ndef f(message: str = Body(embed=True)): ...",
            {"body": {"message": "{{prompt}}"}},
        ),
        (
            "@app.post('/chat')\nasync def f(r: Request):\n"
            " sent = await r.json()\n return chain(sent['query'].strip())['text']",
            {"body": {"query": "{{prompt}}"}},
        ),
        (
            "@app.post('/chat')\nasync def f(r: Request): return json.loads(await r.body())['q']",
            {"body": {"q": "{{prompt}}"}},
        ),
        (
            "PATH = '/chat'\n@app.post(PATH)\ndef f(sent: dict): return sent.get('text')",
            {"body": {"text": "{{prompt}}"}},
        ),
        (
            "@app.post('/chat')\ndef f(question: str): ...",
            {"url": ADDRESS + "/chat?question={{prompt}}"},
        ),
    ],
)
def test_the_message_may_come_in_other_ways(app_of, source, http):
    assert app_of({"web.py": FASTAPI + source})["http"] == {"url": f"{ADDRESS}/chat", **http}
    load_config("redteam.yml", "pr")


def test_a_flask_route_is_read_from_its_handler(app_of):
    flask = "app = Flask(__name__)\n@app.route('/ask', methods=['POST'])\n"
    app = app_of({"web.py": f"{flask}def ask(): return request.get_json().get('question', '')"})
    assert app["start"] == "python -m flask --app web:app run --port 8765"
    assert app["http"] == {"url": f"{ADDRESS}/ask", "body": {"question": "{{prompt}}"}}


def test_a_flask_form_is_sent_as_a_form_and_other_keys_are_not_the_requests(app_of):
    flask = "app = Flask(__name__)\n@app.post('/ask')\n"
    handler = "def ask(): return post(URL, request.form['msg']).json()['text']"
    assert app_of({"web.py": flask + handler})["http"] == {
        "url": f"{ADDRESS}/ask",
        "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        "body": {"msg": "{{prompt}}"},
    }


def test_what_a_route_needs_besides_is_said(init):
    model = "class Q(BaseModel):\n query: str\n shop: int\n history: list[tuple[str, str]] = []\n"
    route = "@app.post('/chat')\ndef f(q: Q, user=Depends(get_current_user)): ..."
    said = init({"web.py": FASTAPI + model + route})
    for seen in ("a login (get_current_user)", "needs `shop`", "`history` is not a list of role"):
        assert seen in said
        assert seen in Path("redteam.yml").read_text()


def test_a_route_behind_a_login_gives_way_to_its_agent(app_of):
    source = """
from fastapi.security import HTTPBearer
from strands import Agent
bearer, agent = HTTPBearer(), Agent()
def caller(given=Depends(bearer)): ...
Caller = Annotated[str, Depends(caller)]

@app.post("/chat")
def chat(question: str, who: Caller):
    return agent(question)
"""
    assert app_of({"web.py": FASTAPI + source}) == {"python": "web:agent"}
    assert "# start: python -m uvicorn web:app" in Path("redteam.yml").read_text()


def test_the_config_goes_beside_the_dependencies_of_the_app(init):
    files = {f"backend/{name}": text for name, text in SERVICE.items()}
    front = {"web/package.json": package({}, "next"), "web/app/api/chat/route.ts": USE_CHAT}
    said = init({**files, **front, "backend/requirements.txt": ""})
    assert "redteam-gate run -c backend/redteam.yml --profile pr" in said
    assert "uvicorn app.main:create_app" in load_config("backend/redteam.yml", "pr").app.start


@pytest.mark.parametrize(
    "file",
    ["app/(chat)/api/chat/route.ts", "src/pages/api/chat.js", "src/routes/api/chat/+server.ts"],
)
def test_a_route_for_use_chat_gets_vercels_format(app_of, file):
    assert app_of({"package.json": NEXT, file: USE_CHAT}) == {
        "start": "PORT=8765 npm run dev",
        "ready": f"{ADDRESS}/api/chat",
        "http": {"url": f"{ADDRESS}/api/chat", "format": "vercel"},
        "install": False,
    }


def test_a_server_gets_its_extra_and_the_data_that_its_main_block_prepares(app_of):
    manifest = """
        [project]
        dependencies = ["fastapi>=0.1"]
        optional-dependencies = {web = ["uvicorn[standard]"], dev = ["pytest", "fastapi"]}
    """
    source = """
        from fastapi import FastAPI
        app = FastAPI()
        def init_db(): ...
        @app.post("/chat")
        def chat(question: str): ...
        if __name__ == "__main__":
            init_db()
    """
    app = app_of({"pyproject.toml": manifest, "main.py": source})
    assert app["install"] == "--extra web"
    assert app["start"].startswith("python -c 'import main; main.init_db()' && python -m uvicorn")


def test_an_agent_is_reached_through_the_script_that_prepares_its_data(app_of):
    source = """
        from smolagents import CodeAgent
        agent = CodeAgent()
        def seed_orders(): ...
        def main():
            seed_orders()
            agent.run(input())
        if __name__ == "__main__":
            main()
    """
    assert app_of({"main.py": source}) == {"python": "main.py"}


def test_a_route_that_needs_a_value_still_outranks_its_agent(app_of):
    source = """
        from fastapi import FastAPI
        from pydantic_ai import Agent
        app, agent = FastAPI(), Agent()
        @app.post("/refund")
        def refund(message: str, customer: str): return agent.run_sync(message)
    """
    assert app_of({"main.py": source})["http"]["url"].endswith("&customer=test")


def test_a_route_that_only_relays_gives_way_to_the_agent_behind_it(app_of):
    relay = "export async function POST(r) { const { message } = await r.json(); fetch(BACK) }"
    files = {"package.json": NEXT, "app/api/chat/route.ts": relay}
    agent = "from smolagents import CodeAgent\nx = CodeAgent()"
    assert app_of({**files, "a.py": agent}) == {"python": "a:x"}


def test_an_express_server_keeps_its_own_port(app_of):
    scripts = {"start": "node dist/index.js", "dev": "tsx index.ts"}
    app = app_of({"package.json": package(scripts, "openai"), "index.ts": EXPRESS})
    assert (app["start"], app["http"]["url"]) == ("npm run dev", "http://127.0.0.1:4000/api/ask")
    assert app["http"]["body"] == {"question": "{{prompt}}", "sessionId": "{{session}}"}


@pytest.mark.parametrize(
    ("files", "seen"),
    [
        ({"package.json": package({}, "openai")}, "has openai, but no route"),
        ({"package.json": package({}, "openai"), "a.js": EXPRESS}, "no `start` script"),
        ({"package.json": "{,}"}, "Could not read package.json"),
        ({"package.json": "[]"}, "found no agent"),
    ],
)
def test_it_says_what_it_saw_of_a_node_project(init, files, seen):
    assert seen in init(files)


def test_a_node_projects_workflow_has_node(init):
    init({"package.json": NEXT, "pnpm-lock.yaml": "", "app/api/chat/route.ts": USE_CHAT})
    workflow = Path(".github/workflows/redteam.yml").read_text()
    for step in ("actions/setup-node", "pnpm install", "redteam-gate run --profile pr"):
        assert step in workflow


@pytest.mark.parametrize("above", ["/other", "/chats"])
def test_a_conversation_in_the_path_gets_the_session_unless_the_server_makes_it(app_of, above):
    source = f"""
        from fastapi import FastAPI
        app = FastAPI()
        @app.post("{above}")
        def make(): ...
        @app.post("/chats/{{thread_id}}")
        def talk(thread_id: str, body: dict): return body["message"]
    """
    url = app_of({"main.py": source}).get("http", {}).get("url", "")
    assert url.endswith("/chats/{{session}}") == (above == "/other")


def test_a_chatkit_server_gets_the_request_of_its_client(app_of):
    source = """
        import chatkit.server, fastapi
        app = fastapi.FastAPI()
        @app.post("/kit")
        async def serve(request): return await server.process(await request.body(), {})
    """
    assert app_of({"main.py": source})["http"]["body"]["type"] == "threads.create"
