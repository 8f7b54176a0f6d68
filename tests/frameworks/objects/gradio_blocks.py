"""A Gradio page with a bare chatbot, whose answer streams in a second event."""

import gradio as gr


def ask(message, shown, asked):
    return "", [*shown, {"role": "user", "content": message}], [*asked, message]


def answer(shown, asked, request: gr.Request):
    for words in ("Taken back", f"{request.username}: {' '.join(asked)}"):
        yield [*shown, {"role": "assistant", "content": words}], "Beside it"


if __name__ == "__main__":
    with gr.Blocks(analytics_enabled=False) as page:
        chatbot, notes, box, asked = gr.Chatbot(), gr.Textbox(), gr.Textbox(), gr.State([])
        page.load(lambda: ["loaded"], outputs=asked)
        sent = box.submit(ask, [box, chatbot, asked], [box, chatbot, asked])
        sent.then(answer, [chatbot, asked], [chatbot, notes])
    page.launch()
