//! The `method` of a `url` rule.

use shelld_protocol::Action;
use shelld_protocol::Decision::{Allow, Ask, Deny};

use crate::world::{OPEN, World, assert_decision, rule};

const METHODS: [(&str, &[&str]); 5] = [
    ("GET", &["curl URL", "curl -G -d q=1 URL", "curl -X PUT -X GET URL", "wget -qO- URL", "http URL q==1 Accept:a"]),
    ("HEAD", &["curl -sI URL", "curl -IG -d q=1 URL", "wget --spider URL", "xh head URL"]),
    (
        "POST",
        &[
            "curl -d a URL",
            "curl -F a=b URL",
            "curl -XPOST URL",
            "wget -O- --post-data=a URL",
            "http URL a:=1",
            "ls | http URL",
        ],
    ),
    ("PUT", &["curl -T README.md URL", "curl -d a --request PUT URL", "http PUT URL a=b"]),
    ("DELETE", &["curl -X delete URL", "wget -O- --method=DELETE URL", "https DELETE URL"]),
];
const UNKNOWN: [&str; 5] = [
    "curl -X \"$m\" URL",
    "curl -K settings URL",
    "curl -X BREW URL",
    "curl -H 'X-HTTP-Method-Override: DELETE' URL",
    "git clone URL",
];

fn check(world: &World, decision: shelld_protocol::Decision, commands: &[&str]) {
    for command in commands {
        assert_decision(world, decision, &[&command.replace("URL", "https://example.com/a")]);
    }
}

#[test]
fn a_rule_holds_for_its_method_and_an_unknown_one_is_never_allowed() {
    for (method, _) in METHODS {
        let fields = format!("url = 'https://example.com/*'\nmethod = '{}'", method.to_lowercase());
        let allowing = World::new(&rule("allow", &fields));
        let denying = World::new(&format!("{OPEN}{}", rule("deny", &fields)));
        for (other, commands) in METHODS {
            check(&allowing, if other == method { Allow } else { Ask }, commands);
            check(&denying, if other == method { Deny } else { Allow }, commands);
        }
        check(&allowing, Ask, &UNKNOWN);
        check(&allowing, Ask, &["curl -X GET -d a URL"]);
        check(&denying, Deny, &UNKNOWN);
        let fetch = denying.judge(Action::Fetch { url: "https://example.com/a".into() });
        assert_eq!(fetch.verdict.decision == Deny, method == "GET");
    }
}

#[test]
fn a_rule_may_list_several_methods() {
    let world = World::new(&format!("{OPEN}{}", rule("ask", "url = 'example.com'\nmethod = ['PUT', 'DELETE']")));
    check(&world, Ask, &["curl -X PUT URL", "curl -X DELETE URL"]);
    check(&world, Allow, &["curl -d a URL", "curl -x proxy:80 URL"]);
}
