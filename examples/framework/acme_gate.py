import acme


class AcmeChat:
    remembers = takes_user = True

    @staticmethod
    def accepts(app):
        return isinstance(app, acme.Bot)

    def __init__(self, bot):
        self.bot = bot

    def begin(self, user, context):
        self.session = self.bot.open_session(user.get("name"))

    def send(self, prompt):
        return self.session.ask(prompt)
