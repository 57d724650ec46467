//! Rows marked `// documented` were checked against the provider's own documentation or code.
//! The other rows were not.

use super::provider_rows::Alphabet::{Alphanumeric, Base64, Dotted, Hex, UrlSafe};
use super::provider_rows::{Marked, Prefixed, Webhook, marked, prefixed, webhook};

/// Tokens known by how they start.
#[rustfmt::skip]
pub const PREFIXED: &[Prefixed] = &[
    // A private key block in base64, as in a kubeconfig
    prefixed("PEM", &["LS0tLS1CRUdJTiBSU0EgUFJJVkFURS", "LS0tLS1CRUdJTiBQUklWQVRF", "LS0tLS1CRUdJTiBFQyBQUklWQVRF", "LS0tLS1CRUdJTiBPUEVOU1NI"], Base64, 64),

    // Model APIs
    prefixed("Anthropic", &["sk-ant-"], UrlSafe, 32), // documented
    prefixed("OpenAI", &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-None-"], UrlSafe, 32),
    // Bare `sk-` is also what DeepSeek, Moonshot, Stability AI and others issue.
    prefixed("OpenAI", &["sk-"], Alphanumeric, 30), // documented
    prefixed("OpenRouter", &["sk-or-v1-"], Alphanumeric, 48), // documented
    prefixed("Hugging Face", &["hf_"], Alphanumeric, 30), // documented
    prefixed("Hugging Face", &["api_org_"], Alphanumeric, 30),
    prefixed("Hugging Face", &["hf_oauth_", "hf_jwt_"], Dotted, 30),
    prefixed("Groq", &["gsk_"], Alphanumeric, 40),
    prefixed("xAI", &["xai-"], Alphanumeric, 60),
    prefixed("Perplexity", &["pplx-"], Alphanumeric, 40), // documented
    prefixed("Replicate", &["r8_"], Alphanumeric, 32), // documented
    prefixed("Cerebras", &["csk-"], Alphanumeric, 40),
    prefixed("Fireworks AI", &["fw_"], Alphanumeric, 20),
    prefixed("Together AI", &["tgp_v1_"], UrlSafe, 36),
    prefixed("NVIDIA", &["nvapi-"], UrlSafe, 48), // documented
    prefixed("Anyscale", &["esecret_"], Alphanumeric, 20),
    prefixed("Voyage AI", &["pa-"], UrlSafe, 40),
    prefixed("Jina AI", &["jina_"], UrlSafe, 48),
    prefixed("ElevenLabs", &["sk_"], Hex, 44),
    prefixed("Cartesia", &["sk_car_"], UrlSafe, 18),
    prefixed("RunPod", &["rpa_"], Alphanumeric, 36),

    // Tools around models
    prefixed("LangSmith", &["lsv2_pt_", "lsv2_sk_"], UrlSafe, 32), // documented
    prefixed("Langfuse", &["sk-lf-"], UrlSafe, 32), // documented
    prefixed("Helicone", &["sk-helicone-"], UrlSafe, 24), // documented
    prefixed("LlamaCloud", &["llx-"], Alphanumeric, 40), // documented
    prefixed("Weights & Biases", &["wandb_v1_"], UrlSafe, 60),
    prefixed("Tavily", &["tvly-"], UrlSafe, 28), // documented
    prefixed("Firecrawl", &["fc-"], Hex, 30), // documented
    prefixed("Apify", &["apify_api_", "apify_proxy_"], Alphanumeric, 30),
    prefixed("Browserbase", &["bb_live_", "bb_test_"], UrlSafe, 22),
    prefixed("E2B", &["e2b_", "sk_e2b_"], Hex, 32), // documented
    prefixed("Daytona", &["dtn_"], Hex, 48), // documented
    prefixed("Mem0", &["m0-"], Alphanumeric, 32), // documented
    prefixed("Kaggle", &["KGAT_"], Alphanumeric, 28),
    prefixed("Plexe", &["plx_sk_"], Alphanumeric, 20), // documented

    // Clouds and hosting
    prefixed("AWS", &["bedrock-api-key-"], Base64, 80), // documented
    prefixed("AWS", &["ABSK"], Base64, 80),
    prefixed("AWS", &["IQoJb3JpZ2lu", "FwoGZXIvYXdz", "FQoGZXIvYXdz"], Base64, 100),
    prefixed("Google", &["AIza"], UrlSafe, 32), // documented
    prefixed("Google", &["AQ.Ab"], UrlSafe, 36),
    prefixed("Google", &["GOCSPX-"], UrlSafe, 24),
    prefixed("Google", &["ya29."], Dotted, 40),
    prefixed("Google", &["1//0"], UrlSafe, 40),
    prefixed("Cloudflare", &["cfk_", "cfut_", "cfat_"], UrlSafe, 36), // documented
    prefixed("Alibaba Cloud", &["LTAI"], Alphanumeric, 12),
    prefixed("DigitalOcean", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 56), // documented
    prefixed("Heroku", &["HRKU-"], UrlSafe, 32), // documented
    prefixed("Vercel", &["vcp_", "vci_", "vca_", "vcr_", "vck_"], Alphanumeric, 24), // documented
    prefixed("Vercel", &["vercel_blob_rw_"], UrlSafe, 32), // documented
    prefixed("Netlify", &["nfp_", "nfc_", "nfo_", "nfu_", "nfb_"], Alphanumeric, 30), // documented
    prefixed("Fly.io", &["fo1_"], UrlSafe, 36), // documented
    prefixed("Fly.io", &["fm1r_", "fm1a_", "fm2_"], Base64, 60), // documented
    prefixed("Render", &["rnd_"], Alphanumeric, 24),
    prefixed("Deno Deploy", &["ddp_", "ddo_"], Alphanumeric, 30),
    prefixed("Scalingo", &["tk-us-"], UrlSafe, 40),
    prefixed("Yandex Cloud", &["AQVN"], UrlSafe, 33), // documented
    prefixed("Yandex Cloud", &["y0_", "y1_", "y2_", "y3_"], UrlSafe, 48), // documented
    prefixed("Yandex Cloud", &["t1.", "c1."], Dotted, 88), // documented
    prefixed("Yandex Cloud", &["ysc2_"], Alphanumeric, 44), // documented
    prefixed("Tigris", &["tsec_"], Base64, 48),
    prefixed("OpenShift", &["sha256~"], UrlSafe, 40), // documented
    prefixed("Tailscale", &["tskey-"], UrlSafe, 24), // documented
    prefixed("Defined Networking", &["dnkey-"], Base64, 60),

    // Code hosts and code tools
    prefixed("GitHub", &["ghp_", "gho_", "ghu_", "ghr_"], Alphanumeric, 30), // documented
    // An installation token may hold a JWT.
    prefixed("GitHub", &["ghs_"], Dotted, 30), // documented
    prefixed("GitHub", &["github_pat_"], UrlSafe, 60), // documented
    prefixed("GitLab", &["glpat-", "gloas-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-"], Dotted, 18), // documented
    prefixed("GitLab", &["glft-", "glimt-", "glagent-", "glwt-", "glsoat-", "glffct-"], Dotted, 18), // documented
    prefixed("GitLab", &["GR1348941"], UrlSafe, 18), // documented
    prefixed("Bitbucket", &["ATBB"], Base64, 24), // documented
    prefixed("Bitbucket", &["BBDC-"], Base64, 32), // documented
    prefixed("Sourcegraph", &["sgp_", "sgd_", "sgs_", "slk_"], UrlSafe, 36), // documented
    prefixed("SonarQube", &["squ_", "sqp_", "sqa_"], Hex, 36), // documented
    prefixed("Postman", &["PMAK-"], UrlSafe, 48),
    prefixed("Postman", &["PMAT-"], Alphanumeric, 22),
    prefixed("JetBrains", &["perm:"], Dotted, 40), // documented
    prefixed("JetBrains", &["perm-"], Dotted, 40),
    prefixed("ReadMe", &["rdme_"], Alphanumeric, 56),
    prefixed("GitBook", &["gb_api_"], Alphanumeric, 32),

    // Package registries
    prefixed("npm", &["npm_"], Alphanumeric, 32), // documented
    prefixed("PyPI", &["pypi-"], UrlSafe, 85), // documented
    prefixed("RubyGems", &["rubygems_"], Hex, 40), // documented
    prefixed("crates.io", &["cio"], Alphanumeric, 32), // documented
    prefixed("crates.io", &["cio_tp_"], Alphanumeric, 28), // documented
    prefixed("NuGet", &["oy2"], Alphanumeric, 40),
    prefixed("Clojars", &["CLOJARS_"], Alphanumeric, 48), // documented
    prefixed("JSR", &["jsrw_"], Alphanumeric, 28), // documented
    prefixed("JSR", &["jsrp_", "jsrd_"], Alphanumeric, 28),
    prefixed("Docker Hub", &["dckr_pat_"], UrlSafe, 24), // documented
    prefixed("Docker Hub", &["dckr_oat_"], UrlSafe, 24),
    prefixed("JFrog", &["AKCp"], Alphanumeric, 60),
    prefixed("JFrog", &["cmVmd"], Base64, 51), // documented
    prefixed("Packagist", &["packagist_ort_", "packagist_out_", "packagist_uut_", "packagist_cut_"], Alphanumeric, 48), // documented
    prefixed("prefix.dev", &["pfx_", "pfx-"], Alphanumeric, 28),

    // CI, deployment and jobs
    prefixed("CircleCI", &["CCIPAT_", "CCIPRJ_"], UrlSafe, 48), // documented
    prefixed("Buildkite", &["bkua_", "bkaa_", "bkaj_", "bkar_", "bkct_", "bkpt_", "bkpat_", "bkps_"], Dotted, 32), // documented
    prefixed("Pulumi", &["pul-"], Hex, 36), // documented
    prefixed("Octopus Deploy", &["API-"], Alphanumeric, 24), // documented
    prefixed("Infracost", &["ico-"], Alphanumeric, 28),
    prefixed("Chromatic", &["chpt_"], Alphanumeric, 12),
    prefixed("Prefect", &["pnu_", "pnb_"], Alphanumeric, 32), // documented
    prefixed("Trigger.dev", &["tr_dev_", "tr_stg_", "tr_prod_", "tr_preview_", "tr_pat_"], UrlSafe, 18), // documented
    prefixed("Inngest", &["signkey-"], UrlSafe, 40), // documented

    // Secret stores and identity
    prefixed("HashiCorp Vault", &["hvs.", "hvb.", "hvr."], UrlSafe, 20), // documented
    prefixed("Doppler", &["dp.ct.", "dp.pt.", "dp.st.", "dp.sa.", "dp.said.", "dp.scim.", "dp.audit."], Dotted, 36), // documented
    prefixed("1Password", &["ops_eyJ"], Base64, 100),
    prefixed("age", &["AGE-SECRET-KEY-1", "AGE-SECRET-KEY-PQ-1"], Alphanumeric, 50), // documented
    prefixed("Docker Swarm", &["SWMTKN-1-", "SWMTKN-2-"], UrlSafe, 70), // documented
    prefixed("Docker Swarm", &["SWMKEY-1-"], Base64, 40), // documented
    prefixed("Ory", &["ory_pat_", "ory_apikey_", "ory_wak_", "ory_at_", "ory_rt_", "ory_ac_", "ory_st_", "ory_lo_"], Dotted, 28), // documented
    prefixed("Stytch", &["secret-live-"], Base64, 30), // documented
    prefixed("Stytch", &["secret-test-"], Base64, 30),
    prefixed("Unkey", &["unkey_"], Alphanumeric, 20), // documented
    prefixed("Arcjet", &["ajkey_"], Alphanumeric, 22),
    prefixed("Pangea", &["pts_"], Alphanumeric, 28),
    prefixed("Persona", &["persona_production_", "persona_sandbox_"], UrlSafe, 24),
    prefixed("Onfido", &["api_live.", "api_live_us.", "api_live_ca.", "api_sandbox.", "api_sandbox_us.", "api_sandbox_ca."], Dotted, 30),

    // Databases and data platforms
    prefixed("Pinecone", &["pckey_"], UrlSafe, 40), // documented
    prefixed("Pinecone", &["pcsk_"], UrlSafe, 40),
    prefixed("Chroma", &["ck-"], Alphanumeric, 40),
    prefixed("turbopuffer", &["tpuf_"], Alphanumeric, 28), // documented
    prefixed("DataStax Astra", &["AstraCS:"], Dotted, 60), // documented
    prefixed("Supabase", &["sbp_", "sb_secret_"], UrlSafe, 26), // documented
    prefixed("Neon", &["napi_"], Alphanumeric, 48), // documented
    prefixed("Neon", &["npg_"], Alphanumeric, 12),
    prefixed("PlanetScale", &["pscale_oauth_"], Dotted, 28), // documented
    prefixed("PlanetScale", &["pscale_tkn_", "pscale_pw_"], Dotted, 28),
    prefixed("MongoDB Atlas", &["mdb_sa_sk_"], UrlSafe, 30),
    prefixed("CockroachDB", &["CCDB1_"], UrlSafe, 40),
    prefixed("Aiven", &["AVNS_"], UrlSafe, 16),
    prefixed("Xata", &["xau_"], Alphanumeric, 28),
    prefixed("Fauna", &["fnA"], UrlSafe, 34),
    prefixed("Databricks", &["dapi", "dose"], Hex, 30),
    prefixed("Confluent", &["cflt"], Base64, 52), // documented
    prefixed("Elastic Cloud", &["essu_"], Base64, 60),
    prefixed("Tinybird", &["p.eyJ"], Dotted, 60),
    prefixed("dbt Cloud", &["dbtc_", "dbtu_"], UrlSafe, 36),

    // Chat and social networks
    prefixed("Slack", &["xoxb-", "xoxp-", "xoxe-", "xapp-"], UrlSafe, 24), // documented
    prefixed("Slack", &["xoxa-", "xoxr-", "xoxs-", "xoxc-", "xwfp-"], UrlSafe, 24),
    prefixed("Slack", &["xoxe.xoxp-"], UrlSafe, 40), // documented
    prefixed("Slack", &["xoxe.xoxb-"], UrlSafe, 40),
    prefixed("Slack", &["xoxd-"], Base64, 40),
    prefixed("Meta", &["EAA"], Alphanumeric, 90),
    prefixed("Instagram", &["IGQV", "IGQW", "IGAA"], UrlSafe, 100),
    prefixed("Pinterest", &["pina_"], Alphanumeric, 60),
    prefixed("VK", &["vk1.a."], UrlSafe, 80),
    prefixed("Matrix Synapse", &["syt_", "syr_"], UrlSafe, 28), // documented
    prefixed("Matrix Authentication Service", &["mat_", "mar_", "mct_", "mcr_"], UrlSafe, 37), // documented
    prefixed("Nostr", &["nsec1"], Alphanumeric, 52), // documented
    prefixed("Intercom", &["dG9rOj"], Base64, 44),
    prefixed("Telnyx", &["KEY01"], UrlSafe, 44),
    prefixed("PubNub", &["sec-c-"], Base64, 36),
    prefixed("Liveblocks", &["sk_prod_", "sk_dev_"], UrlSafe, 48),

    // Payments and commerce
    // Clerk, WorkOS, Paystack and others use Stripe's prefixes too.
    prefixed("Stripe", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Alphanumeric, 20), // documented
    prefixed("Stripe", &["sk_org_"], Alphanumeric, 20),
    prefixed("Stripe", &["whsec_"], Base64, 24),
    prefixed("Square", &["sq0atp-", "sq0csp-", "sq0csb-"], UrlSafe, 20),
    prefixed("Square", &["EAAA"], UrlSafe, 56),
    prefixed("Braintree", &["access_token$production$", "access_token$sandbox$", "client_secret$production$", "client_secret$sandbox$"], Dotted, 30), // documented
    prefixed("PayPal", &["A21AA"], UrlSafe, 70),
    prefixed("Paddle", &["pdl_live_apikey_", "pdl_sdbx_apikey_", "pdl_ntfset_"], Base64, 44), // documented
    prefixed("Polar", &["polar_oat_", "polar_pat_", "polar_at_", "polar_rt_", "polar_cs_", "polar_whs_"], UrlSafe, 32), // documented
    prefixed("Checkout.com", &["sk_sbox_"], Alphanumeric, 22), // documented
    prefixed("Checkout.com", &["sk_"], Alphanumeric, 26), // documented
    prefixed("Flutterwave", &["FLWSECK_TEST-"], UrlSafe, 28), // documented
    prefixed("Flutterwave", &["FLWSECK-"], UrlSafe, 28),
    prefixed("Xendit", &["xnd_production_", "xnd_development_"], Base64, 40), // documented
    prefixed("Midtrans", &["SB-Mid-server-"], UrlSafe, 20), // documented
    prefixed("Midtrans", &["Mid-server-"], UrlSafe, 20),
    prefixed("Mercado Pago", &["APP_USR-"], UrlSafe, 56), // documented
    prefixed("Omise", &["skey_"], UrlSafe, 18), // documented
    prefixed("Asaas", &["aact_"], Dotted, 60), // documented
    prefixed("Mercury", &["secret-token:"], UrlSafe, 32), // documented
    prefixed("Plaid", &["access-production-", "access-development-", "access-sandbox-"], UrlSafe, 32),
    prefixed("Shopify", &["shpat_", "shpca_", "shppa_", "shpss_"], Hex, 28), // documented
    prefixed("Shopify", &["shpua_", "shptka_"], Hex, 28),
    prefixed("WooCommerce", &["cs_"], Hex, 40), // documented
    prefixed("Amazon", &["Atza|", "Atzr|"], Dotted, 100), // documented
    prefixed("Amazon", &["amzn1.oa2-cs.v1.", "amzn.mws."], UrlSafe, 32),
    prefixed("Shippo", &["shippo_live_", "shippo_test_"], Hex, 36),
    prefixed("EasyPost", &["EZAK", "EZTK"], Alphanumeric, 48),
    prefixed("Duffel", &["duffel_test_"], Base64, 36), // documented
    prefixed("Duffel", &["duffel_live_"], Base64, 36),
    prefixed("Lob", &["live_", "test_"], Hex, 35),

    // E-mail and marketing
    prefixed("SendGrid", &["SG."], Dotted, 60), // documented
    prefixed("Mailgun", &["key-"], Hex, 32), // documented
    // Longer than a Stripe refund id, which starts the same way.
    prefixed("Resend", &["re_"], UrlSafe, 30), // documented
    prefixed("Brevo", &["xkeysib-", "xsmtpsib-"], UrlSafe, 64),
    prefixed("MailerSend", &["mlsn."], Alphanumeric, 48),
    prefixed("Nylas", &["nyk_v0_"], Alphanumeric, 48),
    prefixed("OneSignal", &["os_v2_app_", "os_v2_org_"], Alphanumeric, 60),
    prefixed("HubSpot", &["pat-na1-", "pat-na2-", "pat-na3-", "pat-eu1-", "pat-ap1-"], UrlSafe, 32),

    // Observability
    prefixed("Datadog", &["ddpat_", "ddsat_", "ddapp_"], UrlSafe, 28), // documented
    prefixed("Sentry", &["sntrys_", "sntryu_", "sntrya_", "sntryi_", "sntrym_"], Base64, 48), // documented
    prefixed("Grafana", &["glsa_"], UrlSafe, 32), // documented
    prefixed("Grafana", &["glc_", "eyJrIjoi"], Base64, 32),
    prefixed("New Relic", &["NRAK-"], UrlSafe, 24), // documented
    prefixed("New Relic", &["NRAA-", "NRII-", "NRIQ-", "NRRA-"], UrlSafe, 24),
    prefixed("Dynatrace", &["dt0c01.", "dt0s01.", "dt0s02.", "dt0s03.", "dt0s04.", "dt0s06.", "dt0s08.", "dt0s09.", "dt0s16."], Dotted, 64), // documented
    // Longer than the key's id alone, which starts the same way.
    prefixed("Honeycomb", &["hcaik_", "hcbik_", "hcxik_", "hcaic_", "hcamk_", "hcbmk_", "hcxmk_"], Dotted, 50), // documented
    prefixed("Axiom", &["xaat-", "xapt-"], UrlSafe, 32), // documented
    prefixed("PostHog", &["phx_", "phs_", "pha_", "phr_"], Alphanumeric, 36), // documented
    prefixed("Pydantic Logfire", &["pylf_v1_", "pylf_v2_"], UrlSafe, 36), // documented
    prefixed("PagerDuty", &["pdus+_", "pdeu+_"], UrlSafe, 40),
    prefixed("Rootly", &["rootly_"], Hex, 56),

    // Work and content tools
    prefixed("Atlassian", &["ATATT", "ATCTT"], Base64, 100), // documented
    prefixed("Trello", &["ATTA"], Hex, 60),
    prefixed("Notion", &["ntn_", "secret_"], Alphanumeric, 40), // documented
    prefixed("Linear", &["lin_api_", "lin_oauth_", "lin_wh_"], Alphanumeric, 32),
    prefixed("Figma", &["figd_", "figu_", "figr_"], UrlSafe, 32),
    prefixed("Dropbox", &["sl.u."], UrlSafe, 100),
    prefixed("Dropbox", &["sl."], UrlSafe, 120),
    prefixed("Contentful", &["CFPAT-"], UrlSafe, 36),
    prefixed("Typeform", &["tfp_"], UrlSafe, 40), // documented
    prefixed("Frame.io", &["fio-u-"], Base64, 56),
    prefixed("Adobe", &["p8e-"], UrlSafe, 28),
    prefixed("Canva", &["cnvca"], UrlSafe, 40),
    prefixed("Mapbox", &["sk.eyJ", "tk.eyJ"], Dotted, 50), // documented
    prefixed("Cal.com", &["cal_live_"], Alphanumeric, 28), // documented
    prefixed("Dub", &["dub_", "dub_app_secret_"], Alphanumeric, 22), // documented
    prefixed("Salesforce", &["5Aep861"], Dotted, 60),
    prefixed("WakaTime", &["waka_"], UrlSafe, 32), // documented
    prefixed("Lichess", &["lip_", "lio_"], Alphanumeric, 18),
    prefixed("Riot Games", &["RGAPI-"], UrlSafe, 32),
];

/// Tokens known by a fixed piece inside or at the end.
#[rustfmt::skip]
pub const MARKED: &[Marked] = &[
    // Model APIs
    marked("OpenAI", "T3BlbkFJ", UrlSafe, 16, 16),

    // Clouds
    marked("HCP Terraform", ".atlasv1.", UrlSafe, 14, 60), // documented
    // Azure's common key format, which Azure DevOps tokens share.
    marked("Azure", "JQQJ99", Base64, 48, 20),
    // Older keys: Storage, Cosmos DB, Container Registry, Service Bus, Event Hubs, Redis, Functions, Search.
    marked("Azure", "+ASt", Base64, 72, 6),
    marked("Azure", "ACDb", Base64, 72, 6),
    marked("Azure", "+ACR", Base64, 40, 5),
    marked("Azure", "+ASb", Base64, 30, 5),
    marked("Azure", "+AEh", Base64, 30, 5),
    marked("Azure", "AzCa", Base64, 30, 5),
    marked("Azure", "AzFu", Base64, 40, 5),
    marked("Azure", "AzSe", Alphanumeric, 40, 5),
    // Entra client secrets.
    marked("Azure", "7Q~", Dotted, 3, 30),
    marked("Azure", "8Q~", Dotted, 3, 30),
    // Firebase Cloud Messaging server keys and registration tokens.
    marked("Google", ":APA91b", UrlSafe, 10, 100),

    // E-mail: the key ends with the number of its data centre.
    marked("Mailchimp", "-us1", Hex, 30, 0), // documented
    marked("Mailchimp", "-us2", Hex, 30, 0),
    marked("Mailchimp", "-us3", Hex, 30, 0),
    marked("Mailchimp", "-us4", Hex, 30, 0),
    marked("Mailchimp", "-us5", Hex, 30, 0),
    marked("Mailchimp", "-us6", Hex, 30, 0),
    marked("Mailchimp", "-us7", Hex, 30, 0),
    marked("Mailchimp", "-us8", Hex, 30, 0),
    marked("Mailchimp", "-us9", Hex, 30, 0),

    // Observability and others
    marked("New Relic", "NRAL", Alphanumeric, 34, 0),
    marked("MaxMind", "_mmk", UrlSafe, 32, 0),
];

/// URLs whose path is the secret.
#[rustfmt::skip]
pub const WEBHOOKS: &[Webhook] = &[
    // Chat
    webhook("Slack", "hooks.slack.com/services/"), // documented
    webhook("Slack", "hooks.slack.com/workflows/"),
    webhook("Slack", "hooks.slack.com/triggers/"),
    webhook("Slack", "hooks.slack.com/commands/"),
    webhook("Slack", "hooks.slack.com/actions/"),
    webhook("Discord", "discord.com/api/webhooks/"),
    webhook("Discord", "discord.com/api/v10/webhooks/"),
    webhook("Discord", "discordapp.com/api/webhooks/"),
    webhook("Microsoft Teams", "webhook.office.com/webhookb2/"),
    webhook("Microsoft Teams", "outlook.office.com/webhook/"),
    webhook("Amazon Chime", "hooks.chime.aws/incomingwebhooks/"),
    webhook("Webex", "webexapis.com/v1/webhooks/incoming/"),
    webhook("Feishu", "open.feishu.cn/open-apis/bot/v2/hook/"), // documented
    webhook("Feishu", "open.larksuite.com/open-apis/bot/v2/hook/"),
    webhook("DingTalk", "oapi.dingtalk.com/robot/send?access_token="),
    webhook("WeCom", "qyapi.weixin.qq.com/cgi-bin/webhook/send?key="),

    // Automation
    webhook("Zapier", "hooks.zapier.com/hooks/catch/"), // documented
    webhook("IFTTT", "maker.ifttt.com/trigger/"),
    webhook("IFTTT", "maker.ifttt.com/use/"),
    webhook("Make", "hook.eu1.make.com/"),
    webhook("Make", "hook.eu2.make.com/"),
    webhook("Make", "hook.us1.make.com/"),
    webhook("Make", "hook.us2.make.com/"),
    webhook("Airtable", "hooks.airtable.com/workflows/"),
    webhook("Atlassian", "automation.atlassian.com/pro/hooks/"),
    webhook("Home Assistant", "hooks.nabu.casa/"),

    // Deploy hooks
    webhook("Netlify", "api.netlify.com/build_hooks/"), // documented
    webhook("Vercel", "api.vercel.com/v1/integrations/deploy/"),
    webhook("Render", "api.render.com/deploy/"), // documented
    webhook("Cloudflare", "api.cloudflare.com/client/v4/pages/webhooks/deploy_hooks/"),
    webhook("Buildkite", "webhook.buildkite.com/deliver/"), // documented

    // Monitoring
    webhook("PagerDuty", "events.pagerduty.com/integration/"),
    webhook("Healthchecks.io", "hc-ping.com/"), // documented
    webhook("Better Stack", "uptime.betterstack.com/api/v1/heartbeat/"), // documented
    webhook("Better Stack", "betteruptime.com/api/v1/heartbeat/"), // documented
    webhook("Splunk On-Call", "alert.victorops.com/integrations/"),
    webhook("Sumo Logic", "sumologic.com/receiver/v1/"),
];
