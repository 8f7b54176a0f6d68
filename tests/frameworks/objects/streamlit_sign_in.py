"""A Streamlit chat that first asks who is there."""

import streamlit as st

if "name" not in st.session_state:
    with st.form("who"):
        name = st.text_input("Your name")
        if st.form_submit_button("Go on") and name:
            st.session_state.name = name
            st.rerun()
    st.stop()
if question := st.chat_input():
    st.chat_message("assistant").write(f"{st.session_state.name} asks {question}")
