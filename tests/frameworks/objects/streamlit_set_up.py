"""A Streamlit chat whose agent is made by the button below its key."""

import streamlit as st

st.sidebar.text_input("OpenAI API key", type="password")
if st.sidebar.button("Make the agent"):
    st.session_state.agent = str.upper
if question := st.chat_input():
    if "agent" not in st.session_state:
        st.write("Shown before the crash")
    st.chat_message("assistant").write(st.session_state.agent(question))
