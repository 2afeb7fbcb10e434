//! Every route, with the role that it needs. The router and the OpenAPI document are both made from this table.

use axum::{
    Router,
    extract::DefaultBodyLimit,
    handler::Handler,
    http::Method,
    middleware::from_fn_with_state,
    routing::{self, MethodRouter},
};
use utoipa::openapi::{RefOr, Schema, path::Paths};
use utoipa_axum::{router::UtoipaMethodRouter, routes as documented};

use crate::{
    App,
    Role::{self, Admin, Anyone, Reviewer, Viewer},
    api, assets,
    guard::{self, BODY_MB},
    operations, pages, who,
};

/// One method at one path.
pub struct Route {
    pub role: Role,
    pub method: Method,
    /// With `{name}` for each part that varies.
    pub path: String,
    handler: MethodRouter<App>,
    /// Its part of the OpenAPI document. A page has none.
    pub(crate) paths: Paths,
    pub(crate) schemas: Vec<(String, RefOr<Schema>)>,
}

pub fn routes() -> Vec<Route> {
    vec![
        api(Anyone, documented!(api::health)),
        api(Viewer, documented!(crate::openapi::openapi)),
        api(Viewer, documented!(api::library::judges)),
        api(Viewer, documented!(api::library::rubrics)),
        api(Viewer, documented!(api::library::rubric)),
        api(Reviewer, documented!(api::library::save_rubric)),
        api(Admin, documented!(api::library::delete_rubric)),
        api(Reviewer, documented!(api::start::preview)),
        api(Reviewer, documented!(api::start::start_run)),
        api(Reviewer, documented!(api::start::judge_case)),
        api(Viewer, documented!(api::runs::list_runs)),
        api(Viewer, documented!(api::runs::run)),
        api(Admin, documented!(api::runs::delete_run)),
        api(Reviewer, documented!(api::runs::cancel)),
        api(Reviewer, documented!(api::runs::resume)),
        api(Viewer, documented!(api::runs::cases)),
        api(Viewer, documented!(api::runs::case)),
        api(Viewer, documented!(api::runs::try_weights)),
        api(Viewer, documented!(api::runs::report)),
        api(Viewer, documented!(api::runs::diff)),
        api(Viewer, documented!(api::people::queue)),
        api(Viewer, documented!(api::people::reviews)),
        api(Reviewer, documented!(api::people::review)),
        api(Reviewer, documented!(api::people::sample)),
        api(Reviewer, documented!(api::people::label)),
        api(Viewer, documented!(api::people::agreement)),
        api(Admin, documented!(api::activity::activity)),
        get(Anyone, "/ready", operations::ready),
        get(Viewer, "/metrics", operations::metrics),
        get(Anyone, "/assets/{name}", assets::asset),
        get(Anyone, "/sign-in", pages::session::form),
        post(Anyone, "/sign-in", pages::session::sign_in),
        get(Anyone, "/sign-in/start", pages::session::start),
        get(Anyone, crate::oidc::CALLBACK, pages::session::callback),
        post(Anyone, "/sign-out", pages::session::sign_out),
        get(Viewer, "/", pages::wizard::begin),
        get(Reviewer, "/setup/{setup}/domain", pages::wizard::domain),
        post(Reviewer, "/setup/{setup}/domain", pages::wizard::choose_domain),
        get(Reviewer, "/setup/{setup}/upload", pages::upload::show),
        post(Reviewer, "/setup/{setup}/upload", pages::upload::receive),
        post(Reviewer, "/setup/{setup}/columns", pages::upload::map_columns),
        get(Reviewer, "/setup/{setup}/pair", pages::upload::pair),
        post(Reviewer, "/setup/{setup}/pair", pages::upload::edit_pair),
        get(Reviewer, "/setup/{setup}/criteria", pages::criteria::show),
        post(Reviewer, "/setup/{setup}/criteria", pages::criteria::change),
        post(Reviewer, "/setup/{setup}/import", pages::criteria::import),
        get(Reviewer, "/setup/{setup}/model", pages::model::show),
        post(Reviewer, "/setup/{setup}/model", pages::model::start),
        get(Viewer, "/runs", pages::history::runs),
        get(Viewer, "/runs/{run}", pages::results::show),
        post(Reviewer, "/runs/{run}/cancel", pages::run::cancel),
        post(Reviewer, "/runs/{run}/resume", pages::run::resume),
        get(Admin, "/runs/{run}/delete", pages::run::confirm_delete),
        post(Admin, "/runs/{run}/delete", pages::run::delete),
        get(Viewer, "/runs/{run}/case", pages::review::case),
        post(Reviewer, "/runs/{run}/case", pages::review::decide),
        get(Viewer, "/runs/{run}/review", pages::review::queue),
        get(Reviewer, "/runs/{run}/label", pages::label::show),
        post(Reviewer, "/runs/{run}/label", pages::label::save),
        post(Reviewer, "/runs/{run}/sample", pages::label::draw),
        get(Viewer, "/runs/{run}/agreement", pages::label::agreement),
        get(Viewer, "/runs/{run}/weights", pages::weights::show),
        post(Reviewer, "/runs/{run}/weights", pages::weights::save),
        get(Viewer, "/diff", pages::history::diff),
        get(Admin, "/activity", pages::activity::show),
        get(Viewer, "/rubrics", pages::rubrics::list),
        get(Viewer, "/rubric", pages::rubrics::show),
        get(Viewer, "/rubric.yaml", pages::rubrics::download),
        post(Admin, "/rubric/delete", pages::rubrics::delete),
    ]
}

fn api(role: Role, (schemas, paths, handler): UtoipaMethodRouter<App>) -> Route {
    let (path, item) =
        paths.paths.first_key_value().map(|(path, item)| (path.clone(), item.clone())).unwrap_or_default();
    let methods = [(item.post, Method::POST), (item.put, Method::PUT), (item.delete, Method::DELETE)];
    let method = methods.into_iter().find_map(|(operation, method)| operation.and(Some(method)));
    Route { role, method: method.unwrap_or(Method::GET), path, handler, paths, schemas }
}

fn get<T: 'static>(role: Role, path: &str, handler: impl Handler<T, App>) -> Route {
    page(role, Method::GET, path, routing::get(handler))
}

fn post<T: 'static>(role: Role, path: &str, handler: impl Handler<T, App>) -> Route {
    page(role, Method::POST, path, routing::post(handler))
}

fn page(role: Role, method: Method, path: &str, handler: MethodRouter<App>) -> Route {
    Route { role, method, path: path.to_owned(), handler, paths: Paths::new(), schemas: Vec::new() }
}

pub(crate) fn router(app: &App) -> Router {
    let add = |router: Router<App>, Route { role, path, handler, .. }| {
        let admitted = handler.route_layer(from_fn_with_state((app.clone(), role), who::admit));
        router.route(&path, admitted.route_layer(from_fn_with_state((app.clone(), path.clone()), operations::observe)))
    };
    let router = routes().into_iter().fold(Router::new(), add).layer(DefaultBodyLimit::max(BODY_MB << 20));
    router.layer(from_fn_with_state(app.clone(), guard::guard)).with_state(app.clone())
}
