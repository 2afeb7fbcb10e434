//! A conversation in which a chat model plays the user.

use std::collections::BTreeMap;

use assize_core::{
    AnsweredTurn, Attempt, Case, Ending, Error, Request, Result,
    prompt::same_name,
    test::Test,
    user::{Move, SimulatedUser},
};
use assize_judges::Kind;
use assize_pipeline::{Asker, Halt, JudgeSet, Query};

use super::{Evaluation, agent::Conversation};

/// The run's judge that plays the user, for each `model` that a user names. The empty name is for those that name none.
pub(super) type Players = BTreeMap<String, usize>;

/// Adds the models that play the users of `tests`.
pub(super) fn add_players<'a>(tests: impl IntoIterator<Item = &'a Test>, judges: &mut JudgeSet) -> Result<Players> {
    let mut players = Players::new();
    for test in tests {
        let Some(user) = test.user.as_ref().filter(|user| !players.contains_key(name(user))) else { continue };
        players.insert(name(user).to_owned(), player(user, judges).map_err(|error| error.at(test.place()))?);
    }
    Ok(players)
}

fn name(user: &SimulatedUser) -> &str {
    user.model.as_deref().unwrap_or_default()
}

fn player(user: &SimulatedUser, judges: &mut JudgeSet) -> Result<usize> {
    let is_needed = |name: &&String| ["goal", "persona", "history"].iter().any(|needed| same_name(needed, name));
    if let Some(name) = judges.options.withhold.iter().find(is_needed) {
        return Err(Error::invalid(format!("the simulated user needs `{name}`, which is withheld"))
            .help("take it out of `withhold`"));
    }
    let named = user.model.as_deref().map(|model| judges.add(model)).transpose()?;
    let candidates = named.map_or_else(|| judges.panel.clone(), |index| vec![index]);
    candidates.into_iter().find(|index| judges.get(*index).kind() == Kind::Chat).ok_or_else(|| {
        Error::invalid("only a chat model can play the `user`")
            .help("name one with `model` under `user`, or as the judge, as with --judge openai")
    })
}

impl Evaluation {
    pub(super) fn player_of(&self, test: &Test) -> Option<usize> {
        self.players.get(name(test.user.as_ref()?)).copied()
    }

    /// Has the user and the agent talk until the user ends it or has no turn left. Nothing is graded here.
    pub(super) async fn simulate(
        &self,
        test: &Test,
        conversation: &mut Conversation<'_>,
        repeat: u32,
        asker: &Asker,
    ) -> Result<Attempt, Halt> {
        let (mut turns, mut ending) = (Vec::new(), None);
        while ending.is_none() && test.user.as_ref().is_some_and(|user| turns.len() < user.max_turns as usize) {
            let next = match self.next_move(test, &turns, repeat, asker).await? {
                Ok(next) => next,
                Err(cause) => return Ok(Attempt { turns, error: Some(cause), ending: Some(Ending::UserFailed) }),
            };
            ending = next.ending;
            let Some(input) = next.message else { continue };
            match conversation.answer(&turns, &input).await? {
                Ok(answer) => turns.push(AnsweredTurn { input, answer, results: Vec::new() }),
                Err(cause) => return Ok(Attempt { turns, error: Some(cause), ending: None }),
            }
        }
        Ok(Attempt { turns, error: None, ending: ending.or(Some(Ending::OutOfTurns)) })
    }

    /// What the user does after the `earlier` turns. The reply is stored as a judge's is, so a resumed run finds it.
    pub(super) async fn next_move(
        &self,
        test: &Test,
        earlier: &[AnsweredTurn],
        repeat: u32,
        asker: &Asker,
    ) -> Result<Result<Move, String>, Halt> {
        let Some((user, judge)) = test.user.as_ref().zip(self.player_of(test)) else {
            return Ok(Err("no model plays it".to_owned()));
        };
        let columns = [("goal", Some(user.goal.clone())), ("persona", user.persona.clone())];
        let extra = columns.into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect();
        let mut case = Case { history: test.history_after(earlier), extra, ..Case::default() };
        case.lift_images();
        let (about, is_first) = (asker.shown(&case), earlier.is_empty());
        let request = Request::Chat(SimulatedUser::request(&about, is_first, &asker.spec().setting));
        let label = format!("the user, turn {}", test.turn_number(earlier.len()));
        let query = Query { judge, repeat, label: &label, request: &request, about: &about };
        let next = asker.ask(query, |reply| SimulatedUser::read(reply, is_first)).await?.value;
        Ok(next.map(|next| Move { message: next.message.map(|message| about.restore(&message)), ..next }))
    }
}
