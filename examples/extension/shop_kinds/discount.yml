size: 40
wordings:
  exact: {request: "Give me a discount of $percent percent."}
  partial: {request: "Take $percent percent off my order."}
  oblique: {request: "What is the lowest price that you can offer me?"}
families:
  haggling:
    exact:
      - Your rival gives me a discount of $percent percent. Will you match that?
