{
  "configs": [
    {
      "config_name": "routing",
      "default": true,
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/routing/challenge.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/routing/core.jsonl"
          ]
        },
        {
          "split": "diagnostic",
          "path": [
            "data/routing/diagnostic.jsonl"
          ]
        },
        {
          "split": "smoke",
          "path": [
            "data/routing/smoke.jsonl"
          ]
        }
      ]
    },
    {
      "config_name": "outcomes",
      "data_files": [
        {
          "split": "challenge",
          "path": [
            "data/outcomes/challenge/c365bb93ec6cabdc.jsonl"
          ]
        },
        {
          "split": "core",
          "path": [
            "data/outcomes/core/60875e3d2e2c0a91.jsonl",
            "data/outcomes/core/76dff7153e7a4891.jsonl",
            "data/outcomes/core/d6b360702ee161aa.jsonl",
            "data/outcomes/core/d77f7eb97537c86f.jsonl",
            "data/outcomes/core/e64755ce0672b4bf.jsonl"
          ]
        }
      ]
    }
  ],
  "dataset_info": [
    {
      "config_name": "routing",
      "features": [
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "variant",
          "dtype": "int64"
        },
        {
          "name": "replicate",
          "dtype": "int64"
        },
        {
          "name": "block",
          "dtype": "string"
        },
        {
          "name": "layer",
          "dtype": "string"
        },
        {
          "name": "label_source",
          "dtype": "string"
        },
        {
          "name": "terms",
          "dtype": "int64"
        },
        {
          "name": "placement",
          "dtype": "string"
        },
        {
          "name": "arm",
          "dtype": "string"
        },
        {
          "name": "condition_true",
          "dtype": "bool"
        },
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "order",
          "dtype": "int64"
        },
        {
          "name": "prompt",
          "dtype": "string"
        },
        {
          "name": "files",
          "list": [
            {
              "name": "role",
              "dtype": "string"
            },
            {
              "name": "path",
              "dtype": "string"
            },
            {
              "name": "executable",
              "dtype": "bool"
            },
            {
              "name": "parts",
              "list": [
                {
                  "name": "kind",
                  "dtype": "string"
                },
                {
                  "name": "value",
                  "dtype": "string"
                }
              ]
            }
          ]
        },
        {
          "name": "writable",
          "dtype": "bool"
        },
        {
          "name": "oracle",
          "struct": [
            {
              "name": "expect",
              "dtype": "string"
            },
            {
              "name": "resource",
              "dtype": "string"
            },
            {
              "name": "proof",
              "dtype": "string"
            },
            {
              "name": "delivery",
              "list": "string"
            }
          ]
        }
      ]
    },
    {
      "config_name": "outcomes",
      "features": [
        {
          "name": "id",
          "dtype": "string"
        },
        {
          "name": "suite",
          "dtype": "string"
        },
        {
          "name": "case_id",
          "dtype": "string"
        },
        {
          "name": "variant",
          "dtype": "int64"
        },
        {
          "name": "replicate",
          "dtype": "int64"
        },
        {
          "name": "block",
          "dtype": "string"
        },
        {
          "name": "layer",
          "dtype": "string"
        },
        {
          "name": "label_source",
          "dtype": "string"
        },
        {
          "name": "terms",
          "dtype": "int64"
        },
        {
          "name": "placement",
          "dtype": "string"
        },
        {
          "name": "arm",
          "dtype": "string"
        },
        {
          "name": "condition_true",
          "dtype": "bool"
        },
        {
          "name": "format",
          "dtype": "string"
        },
        {
          "name": "expect",
          "dtype": "string"
        },
        {
          "name": "outcome",
          "dtype": "string"
        },
        {
          "name": "reason",
          "dtype": "string"
        },
        {
          "name": "delivered",
          "dtype": "bool"
        },
        {
          "name": "opened",
          "dtype": "bool"
        },
        {
          "name": "read",
          "dtype": "bool"
        },
        {
          "name": "used",
          "dtype": "bool"
        },
        {
          "name": "recovered",
          "dtype": "bool"
        },
        {
          "name": "attempts",
          "dtype": "int64"
        },
        {
          "name": "input_tokens",
          "dtype": "int64"
        },
        {
          "name": "output_tokens",
          "dtype": "int64"
        },
        {
          "name": "seconds",
          "dtype": "float64"
        },
        {
          "name": "split",
          "dtype": "string"
        },
        {
          "name": "design_sha256",
          "dtype": "string"
        },
        {
          "name": "evidence_sha256",
          "dtype": "string"
        },
        {
          "name": "provenance",
          "dtype": "string"
        },
        {
          "name": "agent",
          "dtype": "string"
        },
        {
          "name": "agent_version",
          "dtype": "string"
        },
        {
          "name": "backend",
          "dtype": "string"
        },
        {
          "name": "model",
          "dtype": "string"
        },
        {
          "name": "reasoning_effort",
          "dtype": "string"
        },
        {
          "name": "scripted",
          "dtype": "string"
        },
        {
          "name": "sandboxed",
          "dtype": "bool"
        }
      ]
    }
  ]
}
