"""A Streamlit form, which asks for two keys in turn and shows its button only after a text."""

import streamlit as st
from openai import OpenAI

key = st.text_input("OpenAI API key", type="password")
if key and st.text_input("Maps token", type="password"):
    st.button("Start again")
    language, place = st.text_input("Language", "English"), st.text_input("Where to?")
    if place and st.button("Plan"):
        asked = [{"role": "user", "content": f"A trip to {place}, in {language}"}]
        answer = OpenAI(api_key=key).chat.completions.create(model="gpt-5-mini", messages=asked)
        st.write(answer.choices[0].message.content)
